# How a table is shown. Null is the first value named; for `repro report`, what the table has.
metric: null # accuracy, balanced_accuracy or macro_f1
cost: null # false, or true to add seconds and feature counts
latex:
  caption: null # the table's title, or your own words
  label: null # tab:<table>
  rows: null # all that were run; or these, in this order, as in [pcanet,odmtcnet]
  columns: null # likewise
  digits: null # 2
  transpose: null # false, or true for a column a method
  notes: null # true or false, as are the next two
  claims: null # the further tables, of claims and of cited accuracies
  published: null # the lines of published accuracies and differences
  math: null # false, or true to set $…$ in your labels and captions as mathematics
