"""The features that the papers compare with: projections, factorisations, HOG and LBP."""
