"""Pictures of light fields: EPIs, refocusing, disparity, animations, report figures and the viewer. No torch."""
