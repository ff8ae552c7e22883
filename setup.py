"""Map the top-level folders under the one import name `wergate`."""

from setuptools import find_packages, setup

FOLDERS = ["cli", "kubeflow", "pipeline", "components", "models", "serving", "transforms"]

setup(
    packages=[f"wergate.{name}" for name in find_packages() if name.split(".")[0] in FOLDERS],
    package_dir={f"wergate.{name}": name for name in FOLDERS},
    package_data={
        "": ["py.typed", "*.html", "templates/*", "web/*", "demo_data/*", "*.zip"],
        "wergate.pipeline.flink": ["Launch.java", "pom.xml"],
    },
)
