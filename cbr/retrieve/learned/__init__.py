"""The default method: a similarity that is learned from the base.

Each kind of evidence has a local similarity, which compares cases through several views (trees, a
projection, plain distance). Validation across machines blends the views and weighs the kinds.
"""
