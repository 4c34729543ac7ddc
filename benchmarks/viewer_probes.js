// The clocks that benchmarks/viewer.py runs inside the page. All times are in milliseconds.
{
  const frame = () => new Promise(requestAnimationFrame);
  const canvases = () => [...document.querySelectorAll(".graph-view canvas")];
  const nextPaint = () =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (document.body.dataset.drawn === undefined) return;
        observer.disconnect();
        resolve();
      });
      observer.observe(document.body, { attributeFilter: ["data-drawn"] });
    });
  const finishDrawing = () => {
    document.body.getBoundingClientRect();
    for (const canvas of canvases()) canvas.getContext("2d").getImageData(0, 0, 1, 1);
  };

  const untilPainted = async (act) => {
    const painted = nextPaint();
    const start = performance.now();
    act();
    await painted;
    finishDrawing();
    return performance.now() - start;
  };
  const press = (key) =>
    untilPainted(() => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })));

  // A frame's callbacks run in the order of asking: ours, the page's, and ours again.
  const wheel = async (options) => {
    const canvas = canvases()[1];
    const { x, y, width, height } = canvas.getBoundingClientRect();
    const place = { clientX: x + width / 2, clientY: y + height / 2, view: window };
    const start = frame().then(() => performance.now());
    canvas.dispatchEvent(new WheelEvent("wheel", { ...place, ...options, cancelable: true }));
    await frame();
    finishDrawing();
    return performance.now() - (await start);
  };

  const thereAndBack = async (count, act) => {
    const times = [];
    for (let turn = 0; turn < 2 * count; turn++) {
      times.push(await act(turn < count ? 1 : -1));
      await frame();
    }
    return times;
  };

  window.probes = {
    press,
    click: (element) => untilPainted(() => element.click()),
    keys: (count) => thereAndBack(count, (way) => press(way > 0 ? "ArrowRight" : "ArrowLeft")),
    pan: (count) => thereAndBack(count, (way) => wheel({ deltaY: 80 * way })),
    zoom: (count) => thereAndBack(count, (way) => wheel({ deltaY: 3 * way, ctrlKey: true })),
    panWhole(count) {
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "0", bubbles: true }));
      return thereAndBack(count, (way) => wheel({ deltaY: way }));
    },
    awaitUpload() {
      let start;
      addEventListener("change", () => (start = performance.now()), { capture: true, once: true });
      this.opened = nextPaint()
        .then(frame)
        .then(frame)
        .then(() => performance.now() - start);
    },
  };
}
