// Images that can be enlarged, and the boxes that a model zoomed in on.

const WHOLE = [0, 0, 1, 1];

function boxOn([left, top, right, bottom]) {
  return h("span.box", { style: { left: percent(left), top: percent(top), width: percent(right - left), height: percent(bottom - top) } });
}

/** A part of an image, with its size in pixels, and the `img` that shows it in a frame of that shape. */
function partOf(image, alt, [left, top, right, bottom] = WHOLE) {
  const [across, down] = [right - left, bottom - top];
  const style = { width: percent(1 / across), height: percent(1 / down), left: percent(-left / across), top: percent(-top / down) };
  return { alt, width: across * image.width, height: down * image.height, draw: () => h("img", { src: image.large, alt, style }) };
}

function picture(part, box, ...more) {
  return h("button.picture", { type: "button", onclick: () => enlarge(part, box), "aria-label": `Enlarge: ${part.alt}`,
    style: { "--ratio": part.width / part.height, "--width": `${part.width}px` } }, more, part.draw(), box && boxOn(box));
}

const zoomable = (image, alt, box, ...more) => picture(partOf(image, alt), box, more);

/** Those that a tool or an agent made. A close-up has a `box`, and stands beside the image that it was cut from. */
function madeImages(images = [], alt) {
  const one = (image) => {
    if (image.caption) return h("figure.page", zoomable(image, image.caption), h("figcaption", image.caption));
    if (!image.box) return zoomable(image, alt);
    const closeUp = picture(partOf(image, "The close-up that the model got", image.box));
    closeUp.classList.add("crop");
    return h(".pictures.halves", zoomable(image, "Where the model zoomed in", image.box), closeUp);
  };
  return images.length > 0 && h(".pictures", images.map(one));
}

function enlarge(part, box) {
  const frame = h(".frame", part.draw(), box && boxOn(box));
  const stage = h(".stage", { tabindex: 0, style: { "--ratio": part.width / part.height } }, frame);
  let scale = 1;
  /** Brings the point to the middle: by default, the one that is there now. */
  const zoom = (factor, point) => {
    const [view, before] = [stage.getBoundingClientRect(), frame.getBoundingClientRect()];
    const { clientX, clientY } = point ?? { clientX: view.x + view.width / 2, clientY: view.y + view.height / 2 };
    const [x, y] = [(clientX - before.x) / before.width, (clientY - before.y) / before.height];
    scale = Math.min(16, Math.max(1, scale * factor));
    frame.style.setProperty("--zoom", scale);
    stage.scrollTo(x * frame.offsetWidth - stage.clientWidth / 2, y * frame.offsetHeight - stage.clientHeight / 2);
  };
  frame.addEventListener("click", (event) => zoom(scale < 4 ? 2 : 0, event));
  const dialog = h("dialog", { "aria-label": part.alt, onclose: () => dialog.remove() },
    h(".controls", h("span.muted", `${Math.round(part.width)} × ${Math.round(part.height)}`),
      h("button", { onclick: () => zoom(1.5) }, "Zoom in"), h("button", { onclick: () => zoom(1 / 1.5) }, "Zoom out"),
      h("button", { onclick: () => dialog.close() }, "Close")),
    stage);
  main.append(dialog);
  dialog.showModal();
}
