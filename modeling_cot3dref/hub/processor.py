"""What all our processors share."""

from transformers import ProcessorMixin

from .remote_code import CarriesCode


class TaskProcessor(CarriesCode, ProcessorMixin):
    auto_class = "AutoProcessor"
