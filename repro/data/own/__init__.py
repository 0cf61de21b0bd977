"""The user's own images.

`source` finds out what a path holds, and its readers (`class_folders`, `label_csv`, `array_files`)
each turn one kind into a `Manifest`. `pixels` reads the manifest's images, and `notes` says what
was understood. A reader follows a known convention, or takes a setting from `options`, or stops
with a message that names the cause and the setting.
"""
