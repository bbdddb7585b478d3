"""A saved model at work: on a file, as a logged model, and as ONNX."""
