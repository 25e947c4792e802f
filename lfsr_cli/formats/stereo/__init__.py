"""What stereo cameras and their owners make: pairs in one file, cards, film strips, animations and video."""
