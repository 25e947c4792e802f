"""Turn a few views of a light field into a dense grid."""
