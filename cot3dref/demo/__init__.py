"""The Gradio app behind `cot3dref demo` and the Space."""
