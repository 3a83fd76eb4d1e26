"""``scene-recognition evaluate``."""

import argparse
import sys
from pathlib import Path

from scene_recognition_ros.cli import options as shared
from scene_recognition_ros.cli.output import print_json, print_table
from scene_recognition_ros.evaluation.bags import evaluate_bag, evaluate_recorded
from scene_recognition_ros.evaluation.photos import evaluate_photos
from scene_recognition_ros.evaluation.report import render_report
from scene_recognition_ros.evaluation.result import Evaluation
from scene_recognition_ros.evaluation.summary import class_rows, headline_rows
from scene_recognition_ros.recognition.labels import UNKNOWN, plain
from scene_recognition_ros.recognition.recognizer import Recognizer
from scene_recognition_ros.settings import Settings
from scene_recognition_ros.sources.bag import open_bag
from scene_recognition_ros.sources.bag_frames import choose_cameras
from scene_recognition_ros.sources.datasets import label_names
from scene_recognition_ros.sources.inputs import is_bag
from scene_recognition_ros.storage import write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    shared.add_labelled_data(parser)
    shared.add_recognizer(parser)
    shared.add_ten_crop(parser)
    shared.add_stream_options(parser)
    parser.add_argument(
        "--recorded", nargs="?", const="/scene_label", metavar="TOPIC", help="Score the labels that the bag holds."
    )
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="Also write a page with charts and mistakes.")
    parser.add_argument(
        "--min-accuracy", type=shared.between(0, 1), metavar="SHARE", help="Exit with status 1 below this, from 0 to 1."
    )
    shared.add_json(parser)


def run(options: argparse.Namespace) -> int:
    """Print the figures."""
    settings = shared.settings_of(options, shared.REPLAY_DEFAULTS)
    evaluation = _bag(options, settings) if is_bag(options.data) else _photos(options, settings)
    figures = evaluation.figures
    if options.json:
        print_json(figures)
    else:
        print_table(class_rows(figures))
        alone = [
            [f"{name} channel alone", f"{top1:.1%}"]
            for name, top1 in figures.get("channels", {}).items()
            if top1 is not None
        ]
        print_table([*headline_rows(figures), *alone])
    if options.report:
        title = f"{options.recorded or settings.model} on {options.data.resolve().name}"
        write_atomically(options.report, render_report(evaluation, title).encode(errors="replace"))
    if options.min_accuracy is not None and evaluation.tally.accuracy < options.min_accuracy:
        print(f"The accuracy of {evaluation.tally.accuracy:.3f} is below {options.min_accuracy:g}.", file=sys.stderr)
        return 1
    return 0


def _bag(options: argparse.Namespace, settings: Settings) -> Evaluation:
    with open_bag(options.data) as bag:
        truth = shared.truth_of(options, bag)
        if options.recorded:
            return evaluate_recorded(bag, options.recorded, truth, settings)
        cameras = choose_cameras(bag, options.camera)
        return evaluate_bag(Recognizer.from_settings(settings), bag, cameras, truth, settings)


def _photos(options: argparse.Namespace, settings: Settings) -> Evaluation:
    dataset = shared.dataset_of(options)
    samples = dataset.test or dataset.train
    labels = settings.labels or [name for name in label_names(samples) if plain(name) != UNKNOWN]
    return evaluate_photos(Recognizer.from_settings(settings, labels=labels), samples, ten_crop=options.ten_crop)
