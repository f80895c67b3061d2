// Images that can be enlarged, and the boxes that a model zoomed in on.

function boxOn([left, top, right, bottom]) {
  return h("span.box", { style: { left: percent(left), top: percent(top), width: percent(right - left), height: percent(bottom - top) } });
}

function zoomable(image, alt, box) {
  return h("button.picture", { type: "button", onclick: () => enlarge(image, alt, box), "aria-label": `Enlarge: ${alt}` },
    h("img", { src: image.large, alt, width: image.width, height: image.height }), box && boxOn(box));
}

function enlarge(image, alt, box) {
  const frame = h(".frame", h("img", { src: image.large, alt }), box && boxOn(box));
  const stage = h(".stage", { tabindex: 0, style: { "--ratio": image.width / image.height } }, frame);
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
  const dialog = h("dialog", { "aria-label": alt, onclose: () => dialog.remove() },
    h(".toolbar", h("span.muted", `${image.width} × ${image.height}`),
      h("button", { onclick: () => zoom(1.5) }, "Zoom in"), h("button", { onclick: () => zoom(1 / 1.5) }, "Zoom out"),
      h("button", { onclick: () => dialog.close() }, "Close")),
    stage);
  document.querySelector("main").append(dialog);
  dialog.showModal();
}

function zoomStep(image, box) {
  const [left, top, right, bottom] = box;
  const [width, height] = [right - left, bottom - top];
  const crop = h(".crop", { style: { "--ratio": (width * image.width) / (height * image.height) } },
    h("img", { src: image.large, alt: "The close-up that the model got", style: {
      width: percent(1 / width), height: percent(1 / height), left: percent(-left / width), top: percent(-top / height) } }));
  return h(".pictures.halves", zoomable(image, "Where the model zoomed in", box), crop);
}
