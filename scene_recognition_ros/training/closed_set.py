"""Training as in the papers: each channel alone with a classifier of its own, then their fusion with both frozen."""

from torch import Tensor, nn

from scene_recognition_ros.recognition.model_folder import Model
from scene_recognition_ros.recognition.trained_method import image_network
from scene_recognition_ros.training.stages import Trainer


class ClosedSetTrainer(Trainer):
    """Trains a model that knows only its own labels."""

    def fit(self) -> Model:
        """Run the stages."""
        train, channels = self.train, self.model.spec.channels
        if self.model.spec.words and self.model.spec.text.kind == "bag":
            terms = train.terms(self.model, self.text_encoder)
            self.change_spec(text=self.model.spec.text.model_copy(update={"terms": terms}))
        head = self.new_head()
        widths = {"image": head.image_width, "text": head.text_width, "fused": head.fusion.width}
        layers = nn.ModuleDict(
            {name: nn.Linear(width, len(self.model.spec.trained_labels)) for name, width in widths.items()}
        )
        vectors = train.text_vectors(self.model, self.text_encoder)

        if "image" in channels:
            image = nn.Sequential(head.image, layers["image"])
            self.fit_image_channel(image, lambda features, classes: self.cross_entropy(image(features), classes))
        if "text" in channels:
            text = nn.Sequential(head.text, layers["text"])
            self.fit_tables(
                "text channel",
                text,
                lambda vector, classes: self.cross_entropy(text(vector), classes),
                tables=[vectors],
                classes=train.classes,
                stage=self.recipe.text_stage,
            )
        if len(channels) == 2:

            def loss(features: Tensor, vector: Tensor, classes: Tensor) -> Tensor:
                h, _ = head.fusion(head.image(features).detach(), head.text(vector).detach())
                return self.cross_entropy(layers["fused"](h), classes)

            self.fit_tables(
                "fusion",
                nn.ModuleList([head.fusion, layers["fused"]]),
                loss,
                tables=[train.table(image_network(self.model)), vectors],
                classes=train.classes,
                stage=self.recipe.fusion_stage,
            )
        self.keep("head", head)
        self.keep("classifier", layers)
        return self.model
