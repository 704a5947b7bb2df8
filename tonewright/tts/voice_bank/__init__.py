"""Banks of reference clips, for engines that clone a voice."""
