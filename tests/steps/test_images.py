"""The model gets what a person sees, within the endpoint's limits."""

import random
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benchtrail.config.providers import CEILINGS, PRESETS, Ceiling
from benchtrail.config.schema import ImageLimits
from benchtrail.core.errors import BenchtrailError
from benchtrail.data.images import limits, refs
from benchtrail.provenance.history import tries

from support.endpoint import error
from support.workspace import encoded, picture


def send(ws, endpoint, *contents, name="q.png", **image_limits):
    names = [f"{at}{name}" for at in range(len(contents))]
    quiz = ws.quiz(1)
    for file, content in zip(names, contents, strict=True):
        ws.write(f"quiz/{file}", content)
    ws.write_lines(
        "quiz/questions.jsonl", [{"id": 1, "question": "?", "answer": 1, "images": names}]
    )
    ws.configure(
        benchmarks=quiz, models={"m": endpoint.model(image_limits=image_limits)}
    ).evaluate()
    return endpoint.take()[0]


def noise(width, height, kind="png"):
    return encoded(
        Image.frombytes("RGB", (width, height), random.Random(0).randbytes(width * height * 3)),
        kind,
    )


LARGE = noise(130, 100)


def test_a_new_byte_limit_is_free_while_the_bytes_stay_the_same(team, endpoint):
    def limited(ws, **image_limits):
        return ws.configure(models={"m": endpoint.model(image_limits=image_limits)})

    first = team.first
    send(first, endpoint, picture(1, (900, 900), "bmp"), noise(40, 40, "bmp"), max_bytes=50_000)
    clone = first.share() and team.join()
    for image_limits in ({"max_bytes": 60_000}, {"max_total_bytes": 90_000}, {}):
        assert limited(clone, **image_limits).benchtrail("plan", "--json")["to_send"] == 0
        clone.evaluate()
        assert endpoint.take() == [] and "Every number follows" in clone.benchtrail("audit")
    limited(clone, max_bytes=3_000).evaluate()
    assert len(endpoint.take()) == 1


@pytest.fixture(params=CEILINGS)
def provider(request, ws, monkeypatch):
    """Its ceiling is lowered to below the quiz's first image."""
    lowered = Ceiling(patches=6) if CEILINGS[request.param].patches else Ceiling(bytes=20_000)
    monkeypatch.setitem(CEILINGS, request.param, lowered)
    monkeypatch.setenv(PRESETS[request.param]["api_key_env"], "key")
    ws.configure(benchmarks=ws.quiz(2)).write("quiz/0.png", LARGE)
    return request.param


def ask(ws, endpoint, **model):
    ws.configure(models={"m": endpoint.model(**model)}).evaluate()
    return [seen.images[0][1] for seen in endpoint.take() if "Q0" in seen.text]


def test_an_image_over_a_providers_ceiling_is_shrunk_and_marked(ws, endpoint, provider):
    (sent,) = ask(ws, endpoint, provider=provider)
    assert len(sent) < 20_000 and "images shrunk to" in ws.row()["protocol"]
    assert [bool(line.get("image_rules")) for line in ws.lines("responses")] == [True, False]
    assert ws.benchtrail("plan", "--json")["to_send"] == 0
    ws.benchtrail("bundle", "-o", "all.zip")
    assert "Every number follows" in ws.benchtrail("audit", "all.zip")
    assert "shrunk" in ws.benchtrail("trace", "quiz", "m", "--sample", "q0")


def test_a_reply_to_the_whole_image_is_not_bought_again(ws, endpoint, provider, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.delitem(CEILINGS, provider)
        assert ask(ws, endpoint, provider=provider) == [LARGE]
    assert "Every number follows" in ws.benchtrail("audit")
    shutil.rmtree(ws / "results/responses")
    assert ask(ws, endpoint, provider=provider) == [] and "shrunk" not in ws.row()["protocol"]
    assert tries.counts(ws.project().workspace) == {"quiz/m": 1}


def test_a_refusal_of_the_whole_image_stands_until_it_is_retried(ws, serve, provider, monkeypatch):
    endpoint = serve(lambda seen: error(400, "too large") if seen.images[0][1] == LARGE else "1")
    with monkeypatch.context() as earlier:
        earlier.delitem(CEILINGS, provider)
        ask(ws, endpoint, provider=provider, on_failure="count_wrong")
    assert ws.value() == 50 and "Every number follows" in ws.benchtrail("audit")
    monkeypatch.setenv("BENCHTRAIL_RETRY_FAILED", "1")
    ws.evaluate()
    assert ws.value() == 100


def test_a_ceiling_is_its_own_providers_alone(ws, endpoint, provider):
    ask(ws, endpoint, image_limits={"max_bytes": 20_000})
    assert ask(ws, endpoint) == [LARGE] and "shrunk" not in ws.row()["protocol"]


def test_what_may_not_be_shrunk_goes_whole(ws, endpoint, provider):
    assert ask(ws, endpoint, provider=provider, image_limits={"on_excess": "refuse"}) == [LARGE]


@pytest.mark.parametrize(
    "size", [(6250, 9375), (5367, 7184), (7016, 4961), (6401, 4800), (1_000_000, 3)]
)
def test_an_image_is_shrunk_to_openais_patches_and_no_further(size):
    image = {"sha256": "0", "format": "png", "width": size[0], "height": size[1], "bytes": 9}
    (fitted,), _ = limits.fit([image], ImageLimits(), CEILINGS["openai"])
    larger = refs.within(size, max(refs.size(fitted)) + 1)
    assert refs.patches(refs.size(fitted)) <= 30_000 < refs.patches(larger)


def test_ordinary_images_go_byte_for_byte_typed_by_content(ws, endpoint):
    opaque = encoded(Image.new("RGBA", (4, 4), (1, 2, 3, 255)))
    contents = [picture(1, kind=kind) for kind in ("png", "jpeg", "webp")] + [opaque]
    seen = send(ws, endpoint, *contents, name="q.jpg")
    assert seen.images == list(
        zip(["image/png", "image/jpeg", "image/webp", "image/png"], contents, strict=True)
    )
    assert ws.row()["protocol"] == "standard"


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "tiff"])
def test_an_orientation_tag_is_applied_and_dropped(ws, endpoint, kind):
    image, exif = Image.new("RGB", (40, 10), "white"), Image.Exif()
    image.paste("black", (0, 0, 20, 10))
    exif[0x0112] = 6
    sent = send(ws, endpoint, encoded(image, kind, exif=exif)).picture()
    assert sent.size == (10, 40) and not sent.getexif()
    assert sent.convert("L").getpixel((5, 5)) < 20 and sent.convert("L").getpixel((5, 35)) > 235
    assert "converted" in ws.row()["protocol"]


def test_a_large_png_is_checked_and_turned_too(ws, endpoint):
    image, exif = Image.new("RGB", (2000, 600)), Image.Exif()
    exif[0x0112] = 8
    assert send(ws, endpoint, encoded(image, exif=exif)).picture().size == (600, 2000)
    with pytest.raises(BenchtrailError, match="is damaged"):
        send(ws, endpoint, encoded(image)[:-40])


def test_modes_depths_and_transparency(ws, endpoint):
    white = (255, 255, 255)
    expected = {
        encoded(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "jpeg"): (255, 0, 0),
        encoded(Image.new("RGBA", (8, 8), (0, 0, 0, 0))): white,
        encoded(Image.new("LA", (8, 8), (0, 128))): (127, 127, 127),
        encoded(Image.new("P", (8, 8), 0), transparency=0): white,
        encoded(Image.new("RGB", (8, 8), (9, 9, 9)), transparency=(9, 9, 9)): white,
        encoded(Image.new("I;16", (8, 8), 32896)): (128, 128, 128),
        encoded(Image.new("F", (8, 8), 0.5), "tiff"): (128, 128, 128),
        encoded(Image.new("RGB", (8, 8), "blue"), "gif"): (0, 0, 255),
        encoded(Image.new("RGB", (8, 8), "blue"), "bmp"): (0, 0, 255),
    }
    seen = send(ws, endpoint, *expected)
    for at, colour in enumerate(expected.values()):
        assert seen.images[at][0] in ("image/png", "image/jpeg")
        assert seen.picture(at).getpixel((4, 4)) == pytest.approx(colour, abs=3), at


def test_a_format_that_the_endpoint_lacks_is_converted(ws, endpoint):
    assert (
        send(ws, endpoint, picture(1, kind="webp"), formats=["png", "jpeg"]).images[0][0]
        == "image/png"
    )


def test_bytes_are_counted_after_base64(ws, endpoint):
    content = noise(100, 100)
    sent = send(ws, endpoint, content, max_bytes=len(content) + 100)
    assert refs.base64_length(len(sent.images[0][1])) <= len(content) + 100
    assert "images shrunk to" in ws.row()["protocol"]


def test_the_side_limit_tightens_for_many_images(ws, endpoint):
    rule = {"many": 20, "max_side_if_many": 2000}
    assert send(ws, endpoint, *[picture(1, (2100, 10))] * 20, **rule).picture().width == 2100
    assert send(ws, endpoint, *[picture(1, (2100, 10))] * 21, **rule).picture(20).size == (2000, 9)
    assert ws.row()["protocol"] == "images shrunk to 2000 px a side"


@pytest.mark.parametrize(
    "rule", [{"max_count": 1}, {"max_bytes": 1000}, {"max_side": 9, "on_excess": "refuse"}]
)
def test_what_cannot_fit_is_refused_before_sending(ws, endpoint, rule):
    with pytest.raises(BenchtrailError, match="not sent"):
        send(ws, endpoint, noise(16, 16), noise(16, 17), **rule)
    assert endpoint.seen == []


def test_a_damaged_conversion_is_found_and_never_sent(ws, endpoint):
    good = send(ws, endpoint, picture(1, kind="bmp")).images
    (kept,) = (ws / "results/images/converted").glob("*/*")
    kept.write_bytes(picture(99))
    assert kept.name in ws.benchtrail("audit", status=1)
    ws.configure(models={"m": endpoint.model("another")}).evaluate()
    assert endpoint.take()[0].images == good


@given(
    st.lists(
        st.tuples(st.integers(1, 9000), st.integers(1, 9000), st.integers(1, 10**7)),
        min_size=1,
        max_size=9,
    )
)
def test_fitted_images_meet_every_limit(shapes):
    rule = ImageLimits(max_bytes=10**6, max_total_bytes=3 * 10**6, max_side=4000, max_pixels=10**6)
    images = [
        {"sha256": "0", "format": "png", "plain": True, "width": w, "height": h, "bytes": b}
        for w, h, b in shapes
    ]
    fitted, _ = limits.fit(images, rule)
    bounds = [
        image["recipe"].get("max_bytes") or refs.base64_length(3 * image["width"] * image["height"])
        if "recipe" in image
        else refs.base64_length(image["bytes"])
        for image in fitted
    ]
    assert max(bounds) <= rule.max_bytes and sum(bounds) <= rule.max_total_bytes
    assert all(max(refs.size(i)) <= 4000 and i["width"] * i["height"] <= 10**6 for i in fitted)


def test_refusal_goes_by_the_real_length_of_a_converted_image(ws, endpoint):
    clear = encoded(Image.new("RGBA", (2000, 2000)))
    assert send(ws, endpoint, clear, max_bytes=10**6, on_excess="refuse").picture().size == (
        2000,
        2000,
    )
    with pytest.raises(BenchtrailError, match="not sent"):
        send(ws, endpoint, noise(99, 99, "bmp"), max_bytes=9999, on_excess="refuse")


def test_a_damaged_tag_is_ignored_and_further_pages_are_not(ws, endpoint):
    image = Image.new("RGB", (8, 8))
    assert send(ws, endpoint, encoded(image, exif=b"Exif\0\0nonsense")).images
    with pytest.raises(BenchtrailError, match="several pages"):
        send(ws, endpoint, encoded(image, "tiff", save_all=True, append_images=[image]))
