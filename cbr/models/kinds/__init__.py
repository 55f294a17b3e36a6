"""The kinds of model. Each trains with a library and ends as plain arrays that numpy evaluates.

`probabilities` keeps to the numpy operations that `cbr.models.tracing` turns into ONNX.
"""
