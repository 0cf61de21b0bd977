defaults: [command, dataset: custom, _self_]
output: contact-sheet.png # or a .pdf or .svg
