# Fine-tunes the tests' tiny checkpoints on the toy language (tests/support/tones.py).
# Their weights are random, so they need far higher rates than a trained checkpoint.
train: {epochs: 20, batch_seconds: 8, dropout: 0, evaluations: 2, learning_rate: 0.006, head_learning_rate: 0.006}
augment: {noise: 0, non_speech: 0, general_speech: 0, frequency_masks: 0, frequency_warp_bins: 0, time_mask_share: 0, tempo: [1, 1]}
