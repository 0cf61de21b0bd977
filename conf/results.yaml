# For `repro list`, and part of `repro report`.
defaults: [command, _self_]
output_dir: results
