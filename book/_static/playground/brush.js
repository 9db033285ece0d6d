// Pointing at the planes with a mouse, a finger or the keyboard, and what that does to the points.
const Brush = (() => {
  const RADIUS = 0.1, SPACING = 0.05; // of the eraser, and between the points of a stroke
  const SWIPE = 150; // milliseconds. A finger that sets off up or down sooner than this is scrolling.
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
  const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);

  // Use a tool at one place. It returns "changed", "full" or nothing.
  function apply(tool, place, points) {
    if (tool === "erase") {
      const count = points.flat().length;
      points.forEach((kind, k) => (points[k] = kind.filter((point) => distance(point, place) > RADIUS)));
      return points.flat().length < count ? "changed" : undefined;
    }
    const kind = points[["positive", "negative"].indexOf(tool)];
    if (!kind || kind.some((point) => distance(point, place) < SPACING / 4)) return;
    if (kind.length >= Points.LIMIT) return "full";
    kind.push(Points.snap(place));
    return "changed";
  }

  // `point(place, byKey)` moves the cursor, `dab(place)` uses the tool, and `lift(kept)` ends a stroke.
  function attach(canvas, { point, dab, lift, painting }) {
    let pen = null, last = null; // the pointer that is down, and where it last dabbed
    let landing = null; // a finger's first touch, until it is known whether that paints or scrolls
    let cursor = [0, 0]; // the keyboard's

    function place(event) {
      const { left, top, width, height } = canvas.getBoundingClientRect();
      return Points.snap([(2 * (event.clientX - left)) / width - 1, 1 - (2 * (event.clientY - top)) / height]);
    }
    canvas.onpointerdown = (event) => {
      if (pen !== null || event.button) return;
      canvas.setPointerCapture((pen = event.pointerId));
      landing = event;
      dab((last = place(event)));
      point(last);
    };
    canvas.onpointermove = (event) => {
      const to = place(event);
      while (event.pointerId === pen && distance(last, to) >= SPACING) {
        const t = SPACING / distance(last, to);
        dab((last = last.map((v, i) => v + t * (to[i] - v))));
      }
      point(to);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      if (event.pointerId === pen) (pen = null), lift(event.type === "pointerup"); // Scrolling cancels it.
    };
    canvas.addEventListener("touchmove", (event) => {
      const [{ clientX, clientY }] = event.touches, start = landing;
      const upright = start && Math.abs(clientY - start.clientY) > Math.abs(clientX - start.clientX);
      const scrolls = !painting() || (upright && event.timeStamp - start.timeStamp < SWIPE);
      landing = null;
      if (event.cancelable && pen !== null && !scrolls) event.preventDefault();
    }, { passive: false });
    canvas.onpointerleave = (event) => event.pointerType === "touch" || point(null);

    canvas.onfocus = () => canvas.matches(":focus-visible") && point(cursor, true);
    canvas.onblur = () => point(null);
    canvas.onkeydown = (event) => {
      const way = ARROWS[event.key], press = event.key === " " || event.key === "Enter";
      if (!(way || press) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      event.stopPropagation();
      if (way) cursor = cursor.map((v, i) => Math.min(Math.max(v + SPACING * way[i], -1), 1));
      if (press || event.shiftKey) dab(cursor);
      point(cursor, true);
    };
    canvas.onkeyup = () => lift(true);
  }

  return { RADIUS, apply, attach };
})();
