"""Build the site with `sphinx-build -W docs site`."""

project = "sk-bitempered"
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
html_theme = "furo"
html_title = project
default_role = "literal"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_typehints = "none"
numpydoc_show_class_members = False
autodoc_mock_imports = ["jax", "onnx", "onnxruntime", "skl2onnx", "torch"]
