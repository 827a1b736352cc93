"""Finding faces in luma frames and following them."""
