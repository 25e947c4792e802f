"""The one way from a source to new views: options -> reading -> selection -> rig -> synthesis."""
