"""Methods that train a text network, under the same trainer as those for images."""

from fewlabels_ml.training.method import Method
from fewlabels_ml.training.text.finetune import Finetune
from fewlabels_ml.training.text.masked_language import MaskedLanguage
from fewlabels_ml.training.text.setfit import SetFit
from fewlabels_ml.training.text.uda import Uda

TEXT_METHODS: dict[str, type[Method]] = {
    "finetune": Finetune,
    "masked-language": MaskedLanguage,
    "setfit": SetFit,
    "uda": Uda,
}
