"""A compiled model is replanned with the flags that it records."""

import passlens
from passlens.engine.atc_words import RECORDED
from passlens.io.ge.atc_record import recorded_words
from passlens.ir import freeze
from tests.atc.models import CONV
from tests.shared_files import shared

RECORD = (
    "/opt/ann/atc.bin --model=/home/ann/my model.onnx --output /home/ann/m --log=info "
    "--soc_version=Ascend310B4 --input_shape=x:1,3,16,16 --enable_small_channel 1 "
    "--input_fp16_nodes=x --is_input_adjust_hw_layout=true --keep_dtype=/home/ann/a b/keep.cfg"
)


def test_the_record_loses_its_paths():
    assert recorded_words(RECORD) == [
        "--soc_version=Ascend310B4",
        "--input_shape=x:1,3,16,16",
        "--enable_small_channel=1",
        "--input_fp16_nodes=x",
        "--is_input_adjust_hw_layout=true",
        "--keep_dtype=keep.cfg",
    ]
    assert recorded_words(None) == recorded_words("atc --=") == []


def replanned(words, **options):
    first = passlens.run(passlens.from_text(CONV), target="ascend310b")
    first.finish()
    first.graph.attrs = freeze({"soc_version": "Ascend310B4", RECORDED: words})
    run = passlens.run(first.graph, reset=True, **options)
    summary = run.finish().summary
    assert summary.status == "done"
    return run, " ".join(each.message for each in summary.warnings)


def test_a_replan_takes_the_recorded_flags_and_says_which_files_it_lacks():
    run, warnings = replanned(recorded_words(RECORD))
    settings = run.trace.summary.settings
    assert (settings.target, settings.atc.small_channel) == ("ascend310b", True)
    assert str(run.graph["x"].outputs[0].physical) == "NC1HWC0 f16"
    assert "--keep_dtype=keep.cfg, but does not hold that file" in warnings
    run, _ = replanned(recorded_words(RECORD), atc="--log=info")
    assert not run.trace.summary.settings.atc.small_channel


def test_a_record_that_does_not_fit_the_graph_is_left_out_with_a_warning():
    _, warnings = replanned(["--input_fp16_nodes=gone"])
    assert "does not use the atc flags that the model records" in warnings


def test_a_real_models_record():
    graph = passlens.load(shared("samples/pairs/lanenet/compiled.om"))
    settings = passlens.run(graph, reset=True).trace.summary.settings
    assert (settings.target, settings.atc.input_format) == ("ascend310b", "NCHW")
    assert "--input_shape=input_image:1,3,256,512" in graph.attrs[RECORDED]
