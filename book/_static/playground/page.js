// The controls, the address and the guided experiments, joined to a run and its pictures.
const Playground = (() => {
  const root = document.getElementById("play"), find = (selector) => root.querySelector(selector);
  const form = find("form"), controls = form.elements, view = new View(root);
  const player = new Player(find(".layers"), show);
  const inputs = [...root.querySelectorAll(".settings input")];
  const earlier = []; // the points as they were before each stroke, for Undo
  let setting, points, training, stroke = null; // The last is the same, for the stroke under way.

  const tell = (text) => (find(".message").textContent = text);
  const announce = (text) => (find(".spoken").textContent = text);

  function show(moving = false) {
    view.show(training, moving);
    if (view.scores.some(({ means }) => means.some((mean, kind) => points[kind].length && !Number.isFinite(mean)))) {
      player.paused = true;
      tell("The weights have overflowed. Lower the rate, and press Restart.");
    }
    const last = training.cycle > 1 && !(player.playing && player.stride > 1) && training.history.at(-1);
    const phase = last ? (last.asleep ? ", asleep" : ", awake") : "";
    const clock = `Update ${training.updates.toLocaleString("en-GB")}${phase}`;
    find(".clock").textContent = training.hasData ? clock : "Paint some points";
    controls.play.textContent = player.playing ? "Pause" : "Train";
    controls.play.disabled = controls.step.disabled = !training.hasData;
    if (!player.playing && training.updates) {
      const shares = [...root.querySelectorAll(".ordered")].map((each) => each.textContent);
      announce(`${clock}. The layers put ${shares.join(" and ")} of pairs in order.`);
    }
  }

  function showSetting() {
    for (const input of inputs) {
      const { name } = input, value = setting[name];
      if (input.type === "checkbox") input.checked = value;
      else {
        const text = name === "threshold" ? +(value * Training.WIDTH).toFixed(1) : value;
        Object.assign(input, { max: Settings.CHOICES[name].length - 1, value: Settings.CHOICES[name].indexOf(value) });
        input.ariaValueText = input.labels[0].querySelector("b").textContent = text;
      }
    }
    controls.undo.disabled = !earlier.length;
    controls.threshold.disabled = setting.symba;
    controls.phases.disabled = !setting.negative;
    controls.awake.disabled = controls.asleep.disabled = !(setting.phases && setting.negative);
    for (const button of controls.shape) button.ariaPressed = button.value === setting.data;
  }

  function showStep({ tables = [], followed = [] } = {}) {
    find(".step").hidden = !tables.length;
    find(".tables").replaceChildren(...tables);
    view.followed = followed;
  }

  // Go on from the present weights, under whatever has changed.
  function carryOn() {
    player.extend(training);
    find(".address").hidden = true;
    showStep();
    showSetting();
    show();
  }

  function restart() {
    training = new Training(setting, points);
    tell("");
    carryOn();
  }

  const address = () => `${location.href.split("#")[0]}#${Settings.write(setting, points)}`;
  const remember = () => history.replaceState(null, "", address());

  // The controls

  for (const input of inputs) {
    // A finger that lands on a slider may be about to scroll. It counts once it slides or lifts.
    let landing = null;
    const on = input.addEventListener.bind(input);
    on("pointerdown", (event) => (landing = event.pointerType === "touch" && input.type === "range" && event));
    on("pointermove", (event) => landing && Math.abs(event.clientX - landing.clientX) > 8 && take());
    on("pointerup", () => landing && take());
    on("touchend", () => landing && ((landing = null), showSetting()));
    on("input", () => landing || take());
    on("change", remember);

    function take() {
      landing = null;
      setting[input.name] = input.type === "checkbox" ? input.checked : Settings.CHOICES[input.name][input.value];
      tell("");
      if (Settings.clashes(setting)) {
        const symba = input.name === "symba";
        Object.assign(setting, symba ? { negative: true, phases: false } : { symba: false });
        tell(`SymBa needs both passes in every update, so ${symba ? "they now run together" : "it is now off"}.`);
      }
      carryOn();
    }
  }

  const snapshot = () => ({ data: setting.data, points: structuredClone(points) });

  function goBack(then) {
    setting.data = then.data;
    points.splice(0, 2, ...then.points); // The run holds this same list.
    carryOn();
    remember();
  }
  controls.undo.onclick = () => goBack(earlier.pop());

  function choose(data) {
    earlier.push(snapshot());
    // The guide describes its own experiment's points, and no others.
    if (data !== setting.data) guide(data === "painted" && "your-own-points");
    points = Settings.pointsOf((setting.data = data));
    if (data === "painted") controls.tool.value = "positive";
    restart();
    remember();
  }
  for (const button of controls.shape) button.onclick = () => choose(button.value);
  controls.clear.onclick = () => choose("painted");
  controls.restart.onclick = restart;
  controls.reseed.onclick = () => {
    setting.seed = (setting.seed + 1) % Settings.CHOICES.seed.length;
    restart();
    remember();
  };
  controls.play.onclick = () => {
    player.paused = player.playing;
    carryOn();
  };
  controls.step.onclick = controls.next.onclick = () => {
    player.paused = true;
    showStep(Step.take(training));
    show();
    find(".layers").scrollIntoView({ behavior: "instant" });
    controls.next.focus({ preventScroll: true });
  };
  controls.share.onclick = async () => {
    remember();
    find(".address").hidden = false;
    Object.assign(controls.address, { value: address() }).select();
    try {
      await navigator.clipboard.writeText(address());
      tell("The address is copied. It opens this setting, with untrained weights.");
    } catch {
      tell("Copy this address. It opens this setting, with untrained weights.");
    }
  };
  form.onsubmit = (event) => event.preventDefault();

  for (const canvas of root.querySelectorAll(".layers canvas")) {
    Brush.attach(canvas, {
      point(place, byKey) {
        view.cursor = place;
        view.draw();
        if (!byKey) return;
        const readings = [...root.querySelectorAll(".here")].map((each) => each.textContent);
        announce(`At ${place.map((v) => v.toFixed(2)).join(", ")}: ${readings.join(", then ")}.`);
      },
      dab(place) {
        const before = stroke ?? snapshot(), result = Brush.apply(controls.tool.value, place, points);
        if (result === "full") tell(`There is room for ${Points.LIMIT} points of each kind. Erase some to add more.`);
        if (result !== "changed") return;
        setting.data = "painted";
        stroke = before;
        player.extend();
      },
      lift(kept) {
        if (!stroke) return;
        if (kept) earlier.push(stroke);
        goBack(kept ? snapshot() : stroke);
        stroke = null;
        if (points.every((kind) => kind.length < Points.LIMIT)) tell("");
      },
      painting: () => controls.tool.value !== "look",
    });
  }

  // The address, and the experiments

  function guide(name) {
    const section = name && document.getElementById(name);
    find(".guide").hidden = !section;
    for (const link of find("nav").children) link.ariaCurrent = link.hash === `#${name}`;
    if (!section) return;
    const [task, ...reasons] = [...section.querySelectorAll(":scope > p")].map((each) => each.cloneNode(true));
    find(".task").replaceChildren(task);
    find(".reasons").replaceChildren(...reasons);
  }

  // Load what the address names. It returns false for the anchor of an ordinary heading.
  function load(text) {
    const name = text || "two-passes", known = Object.hasOwn(Settings.EXPERIMENTS, name);
    if (!known && document.getElementById(name)) return false;
    let problem = "";
    try {
      if (!known && !name.includes("=")) throw new RangeError("there is no experiment of that name");
      ({ setting, points } = known ? Settings.complete(Settings.EXPERIMENTS[name]) : Settings.read(name));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      ({ setting, points } = Settings.complete({}));
      problem = `This address could not be read: ${error.message}. The usual setting is shown instead.`;
    }
    if (name === "your-own-points") controls.tool.value = "positive";
    player.paused = Player.STILL.matches;
    earlier.length = 0;
    guide(known && name);
    restart();
    tell(problem);
    return true;
  }

  function reveal() {
    root.scrollIntoView({ behavior: "instant" });
    find(".layers canvas").scrollIntoView({ behavior: "instant", block: "nearest" });
    root.focus({ preventScroll: true });
  }

  // Load the address, and bring the playground into view if it names a setting.
  function follow() {
    const named = load(location.hash.slice(1)) && location.hash !== "";
    if (named) reveal();
    return named;
  }

  for (const name of Object.keys(Settings.EXPERIMENTS)) {
    const section = document.getElementById(name), title = section.firstElementChild;
    const link = (textContent, className) => Object.assign(document.createElement("a"), { href: `#${name}`, textContent, className });
    find("nav").append(link(title.firstChild.textContent, ""));
    section.append(link("Run this experiment", "play-link"));
  }
  // The browser would scroll to an experiment's heading, and would ignore a second click on its link.
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a"), anchor = link?.getAttribute("href") ?? "";
    const plain = !(event.ctrlKey || event.metaKey || event.shiftKey);
    if (!plain || anchor[0] !== "#" || !Object.hasOwn(Settings.EXPERIMENTS, anchor.slice(1))) return;
    event.preventDefault();
    // A link in the Contents leads to the text, and leaves the painting and the weights alone.
    if (!link.matches("#play a, .play-link")) return document.getElementById(anchor.slice(1)).scrollIntoView();
    if (anchor !== location.hash) history.pushState(null, "", anchor);
    follow();
  });
  addEventListener("hashchange", follow);

  function recolour() {
    for (const { firstElementChild, value } of controls.shape) {
      Pictures.thumbnail(firstElementChild, Points.make(value), Pictures.palette(root));
    }
    view.draw();
  }
  new MutationObserver(recolour).observe(document.documentElement, { attributeFilter: ["data-theme"] });

  // A finger on a plane scrolls the page, until the reader takes up a brush.
  controls.tool.value = matchMedia("(pointer: coarse), (max-width: 540px)").matches ? "look" : "positive";
  find(".loading").remove();
  form.hidden = false;
  if (follow()) addEventListener("load", reveal); // The browser makes its own jump to the anchor first.
  if (!training) load("");
  recolour();

  return { get training() { return training; } };
})();
