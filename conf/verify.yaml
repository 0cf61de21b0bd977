defaults: [command, _self_]
output_dir: results
tables: null # as in [orl,eth80]; null is all
rows: null # the cheapest cell of each of these; null is the cheapest cell of the table
columns: null # to choose among
trials: 1 # of each cell, from its first
dataset:
  path: null # of your own images, for a table that was run on them
