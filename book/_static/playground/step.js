// One update, written out with its numbers: for one point of each kind, and one weight of each layer.
const Step = (() => {
  const largest = (values) => values.indexOf(Math.max(...values));

  function number(value) {
    if (value === undefined) return "–";
    const plain = value === 0 || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e5);
    return (plain ? value.toPrecision(5) : value.toExponential(2)).replaceAll("-", "−");
  }

  // The rows of one layer's table. A row is a heading, or a label with a number for each
  // pass, or with one that they share.
  function account(training, depth, passes, before, after) {
    const { symba, threshold, rate, momentum } = training.setting, first = passes.map((pass) => pass[0]);
    const each = (quantity) => first.map((response, kind) => response && quantity(response, kind));
    const { h, a } = first[0] ?? first[1];
    const [i, j] = [largest(h), largest(a)].map((index) => Math.max(index, 0));
    const [was, now] = [before[depth].weight[i], training.layers[depth].weight[i]];
    const pull = (response) => response.h[i] * response.slope * response.a[j];
    const theta = threshold * Training.WIDTH;
    return [
      ["1. Run forward"],
      ["goodness, G", ...each((x) => x.goodness)],
      symba ? ["gap, G⁺ − G⁻", first[0].goodness - first[1].goodness] : [`G − θ, where θ = ${+theta.toFixed(1)}`, ...each((x) => x.goodness - theta)],
      ["2. Judge"],
      symba ? ["loss = −ln σ(gap)", first[0].loss] : ["p = σ(G − θ)", ...each((x) => 1 / (1 + Math.exp(theta - x.goodness)))],
      ...(symba ? [] : [["loss: −ln p, −ln(1 − p)", ...each((x) => x.loss)]]),
      [symba ? "slope: −σ(−gap), σ(−gap)" : "slope in G: p − 1, p", ...each((x) => x.slope)],
      [`3. Follow the weight from input ${i + 1} to unit ${j + 1}`],
      ["input, h", ...each((x) => x.h[i])],
      ["activity, a", ...each((x) => x.a[j])],
      ["slope × h × a", ...each(pull)],
      ["its batch mean", ...each((_, kind) => Training.mean(passes[kind].map(pull)))],
      ["gradient, g: add the means", now.gradient[j]],
      ...(training.learns(depth)
        ? [
            ["4. Move it"],
            ["velocity, v", was.velocity[j]],
            [`new v = ${momentum} v + ${+(1 - momentum).toFixed(2)} g`, now.velocity[j]],
            ["weight, w", was.value[j]],
            [`new w = w − ${rate} × new v`, now.value[j]],
          ]
        : [["4. This layer is not learning, so the weight stays"]]),
      ["5. Run forward again"],
      ["new goodness", ...each((_, kind) => after[kind][depth].goodness)],
    ];
  }

  function table(title, rows) {
    const element = document.createElement("table");
    const cell = (row, tag, more) => row.append(Object.assign(document.createElement(tag), more));
    const head = element.createTHead().insertRow(), body = element.createTBody();
    cell(head, "th", { textContent: title, scope: "col" });
    for (const kind of ["positive", "negative"]) cell(head, "th", { textContent: kind, className: kind, scope: "col" });
    for (const [label, ...values] of rows) {
      const row = Object.assign(body.insertRow(), { className: values.length ? "" : "stage" });
      cell(row, "th", { textContent: label, colSpan: values.length ? 1 : 3, scope: "row" });
      for (const value of values) cell(row, "td", { textContent: number(value), colSpan: 2 / values.length });
    }
    return element;
  }

  // Make one update. It returns a table for each layer, and the points that they follow.
  function take(training) {
    const before = structuredClone(training.layers), { batches, responses } = training.update();
    const points = batches.map((batch) => batch[0]), after = points.map((point) => point && training.respond(point));
    const tables = responses.map((passes, depth) => {
      if (passes.flat().length) return table(`Layer ${depth + 1}`, account(training, depth, passes, before, after));
      return table(`Layer ${depth + 1}`, [["This phase has no points, so only momentum moves the weights"]]);
    });
    return { tables, followed: points.filter(Boolean) };
  }

  return { take };
})();
