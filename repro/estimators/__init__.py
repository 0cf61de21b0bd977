"""From images to class scores."""
