
// Draws the episodes in lanes, and zooms.

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const TICKS = [100, 500, ...[1, 5, 15, 30].map((n) => n * SECOND), ...[1, 2, 5, 10, 30].map((n) => n * MINUTE),
  ...[1, 2, 6, 12].map((n) => n * HOUR), DAY];
/** The most rows of trouble in a lane, and of milestones. Beyond them, bars overlap. */
const TROUBLE_ROWS = 5, MILESTONE_ROWS = 2;

const iso = (time) => new Date(time).toISOString();
const day = (time) => iso(time).slice(timeline.dated ? 0 : 5, 10);
const clock = (time) => iso(time).slice(11, 19);

class Chart {
  constructor(root) {
    this.root = root;
    const times = [...timeline.bars.flatMap((bar) => [bar.from, bar.to]), ...timeline.pins, timeline.cause, timeline.end]
      .filter((time) => time !== null);
    const [first, last] = [Math.min(...times), Math.max(...times)];
    const margin = Math.max((last - first) / 40, SECOND);
    this.whole = [first - margin, last + margin];
    this.axis = element("div", "track");
    this.grid = element("div", "grid");
    this.selection = element("div", "selection");
    this.body = element("div", "lanes");
    const head = element("div", "lane axis");
    head.append(element("div", "label"), this.axis);
    this.body.append(this.grid);
    root.append(head, this.body);
    this.lanes = [];
    this.addPins();
    this.addBars();
    this.show(...this.whole);
  }

  addPins() {
    const cited = document.querySelectorAll("#pinned > li");
    const pins = timeline.pins.flatMap((time, index) => {
      if (time === null) return [];
      const button = element("button", "pin", index + 1);
      button.title = cited[index].querySelector(".reading").textContent;
      button.addEventListener("click", () => cited[index].querySelector(".place").click());
      return [{ from: time, to: time, button, least: 20, words: button.title }];
    });
    if (pins.length) this.addLane("evidence", pins, null);
  }

  /** The bars come most important first, and so then do the nodes and their lanes. */
  addBars() {
    for (const [node, bars] of groupBy(timeline.bars, (bar) => bar.node)) {
      const heading = element("div", "node", node || "no known node");
      if (timeline.bars.some((bar) => bar.node)) this.body.append(heading);
      for (const [source, own] of groupBy(bars, (bar) => bar.source)) {
        this.addLane(source || "log", own.map(barOf), heading);
      }
    }
  }

  addLane(name, items, heading) {
    const [row, label, track] = [element("div", "lane"), element("div", "label", name), element("div", "track")];
    label.title = name;
    items.sort((a, b) => a.from - b.from);
    track.append(...items.map((item) => item.button));
    row.append(label, track);
    this.body.append(row);
    this.lanes.push({ row, track, items, heading });
  }

  show(from, to) {
    const [first, last] = this.whole;
    const span = Math.min(Math.max(to - from, SECOND), last - first);
    this.from = Math.min(Math.max((from + to - span) / 2, first), last - span);
    this.span = span;
    this.draw();
  }

  zoom(factor, at = this.from + this.span / 2) {
    const span = Math.max(this.span * factor, SECOND);
    const from = at - ((at - this.from) * span) / this.span;
    this.show(from, from + span);
  }

  move(share) {
    this.show(this.from + share * this.span, this.from + (1 + share) * this.span);
  }

  share(time) {
    return (time - this.from) / this.span;
  }

  timeAt(event) {
    const { left, width } = this.axis.getBoundingClientRect();
    return this.from + ((event.clientX - left) / width) * this.span;
  }

  draw() {
    const [width, query] = [this.axis.clientWidth || 1, byId("lane-filter").value];
    for (const { heading } of this.lanes) if (heading) heading.hidden = true;
    for (const lane of this.lanes) {
      const wanted = (item) => matches(item.words, query);
      lane.row.hidden = !lane.items.some(wanted);
      if (lane.heading && !lane.row.hidden) lane.heading.hidden = false;
      this.drawLane(lane, width, wanted);
    }
    this.drawAxis(width);
    const to = this.from + this.span;
    byId("span").value = `${day(this.from)} ${clock(this.from)} to ${day(to) === day(this.from) ? "" : day(to) + " "}${clock(to)}.`;
  }

  /** Milestones go below the trouble, so that they never hide any. */
  drawLane({ track, items }, width, wanted) {
    for (const item of items) item.button.hidden = item.to < this.from || this.share(item.from) > 1 || !wanted(item);
    const shown = groupBy(items.filter((item) => !item.button.hidden), (item) => item.isMilestone ?? false);
    const above = this.pack(shown.get(false) ?? [], width, 0, TROUBLE_ROWS);
    const below = this.pack(shown.get(true) ?? [], width, above, MILESTONE_ROWS);
    track.style.setProperty("--rows", Math.max(above + below, 1));
  }

  /** Puts each bar in the first row that is free by then, and returns how many rows that took. */
  pack(items, width, firstRow, mostRows) {
    const [ends, limitLast] = [[], []];
    for (const item of items) {
      const { style } = item.button;
      const [left, right] = [Math.max(this.share(item.from), 0), Math.min(this.share(item.to), 1)];
      let row = ends.findIndex((taken) => taken <= left);
      if (row < 0) row = ends.length < mostRows ? ends.length : ends.indexOf(Math.min(...ends));
      ends[row] = Math.max(ends[row] ?? 0, right, left + item.least / width);
      style.left = `${left * 100}%`;
      style.width = `${(right - left) * 100}%`;
      style.setProperty("--row", firstRow + row);
      // A short bar has its words beside it, as far as the next bar of its row.
      item.button.classList.toggle("narrow", (right - left) * width < 120);
      const setRoom = (until) => {
        const room = (until - right) * width - 18;
        style.setProperty("--room", `${room < 50 ? 0 : room}px`);
      };
      limitLast[row]?.(left);
      setRoom(1);
      limitLast[row] = setRoom;
    }
    return ends.length;
  }

  drawAxis(width) {
    const least = (this.span * 100) / width;
    const step = TICKS.find((tick) => tick >= least) ?? Math.ceil(least / DAY) * DAY;
    const at = (time, className, text) => {
      const mark = element("span", className, text);
      mark.style.left = `${this.share(time) * 100}%`;
      mark.hidden = this.share(time) < 0 || this.share(time) > 1;
      return mark;
    };
    const [labels, lines] = [[], []];
    for (let time = Math.ceil(this.from / step) * step; time < this.from + this.span; time += step) {
      const text = time % DAY === 0 ? day(time) : iso(time).slice(11, step < SECOND ? 21 : step < MINUTE ? 19 : 16);
      const isCovered = timeline.cause !== null && Math.abs(time - timeline.cause) < least * 0.6;
      if (!isCovered) labels.push(at(time, "tick", text));
      lines.push(at(time, ""));
    }
    if (timeline.cause !== null) {
      labels.push(at(timeline.cause, "onset", "cause"));
      lines.push(at(timeline.cause, "onset"));
    }
    this.axis.replaceChildren(...labels);
    this.grid.replaceChildren(...lines);
  }

  /** Moves the focus to a neighbouring bar, or to the nearest one of a neighbouring lane. */
  step(across, down) {
    const lanes = this.lanes.map((lane) => lane.items.filter((item) => !item.button.hidden)).filter((it) => it.length);
    const index = lanes.findIndex((items) => items.some((item) => item.button === document.activeElement));
    if (index < 0) return lanes[0]?.[0].button.focus();
    const position = lanes[index].findIndex((item) => item.button === document.activeElement);
    const distance = (item) => Math.abs(item.from - lanes[index][position].from);
    const next = down ? lanes[index + down]?.reduce((a, b) => (distance(b) < distance(a) ? b : a)) : lanes[index][position + across];
    next?.button.focus();
  }

  focusedTime() {
    return this.lanes.flatMap((lane) => lane.items).find((item) => item.button === document.activeElement)?.from;
  }
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.set(key(item), [...(groups.get(key(item)) ?? []), item]);
  return groups;
}

function barOf(bar) {
  const summary = bar.summary.replaceAll("`", "");
  const button = element("button", `bar ${bar.role}`);
  button.append(element("span", "", summary));
  const when = bar.count > 1 ? `${bar.count.toLocaleString("en")} times, ${clock(bar.from)} to ${clock(bar.to)}` : clock(bar.from);
  button.title = `${summary} (${when})`;
  button.addEventListener("click", () => showContext(button.title, bar.place, bar.text));
  return {
    from: bar.from,
    to: bar.to,
    button,
    isMilestone: bar.role === "milestone",
    least: bar.role === "cause" ? 220 : 9,
    words: `${bar.node} ${bar.source} ${summary}`,
  };
}

function zoomByDragging(chart) {
  chart.root.addEventListener("mousedown", (down) => {
    if (down.button !== 0 || !down.target.closest(".track")) return;
    const start = chart.timeAt(down);
    const range = (event) => [start, chart.timeAt(event)].sort((a, b) => a - b);
    const isDrag = (event) => Math.abs(event.clientX - down.clientX) > 5;
    const drag = new AbortController();
    addEventListener("mousemove", (event) => {
      if (!isDrag(event)) return;
      const [left, right] = range(event).map((time) => chart.share(time) * 100);
      Object.assign(chart.selection.style, { left: `${left}%`, width: `${right - left}%` });
      chart.grid.append(chart.selection);
    }, { signal: drag.signal });
    addEventListener("mouseup", (event) => {
      drag.abort();
      chart.selection.remove();
      if (!isDrag(event)) return;
      // A drag that ends on the bar where it began is not a click on it.
      const swallow = (click) => click.stopPropagation();
      addEventListener("click", swallow, true);
      setTimeout(() => removeEventListener("click", swallow, true));
      chart.show(...range(event));
    }, { signal: drag.signal });
  });
}

function wire(chart) {
  const showAll = () => chart.show(...chart.whole);
  const buttons = {
    "earlier": () => chart.move(-0.3),
    "later": () => chart.move(0.3),
    "zoom-in": () => chart.zoom(0.5),
    "zoom-out": () => chart.zoom(2),
    "zoom-all": showAll,
    "zoom-cause": () => {
      const span = Math.min((chart.whole[1] - chart.whole[0]) / 3, 5 * MINUTE);
      chart.show(timeline.cause - span / 4, timeline.cause + (3 * span) / 4);
    },
  };
  for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
  byId("zoom-cause").hidden = timeline.cause === null;

  const zoomIn = () => chart.zoom(0.5, chart.focusedTime());
  const keys = {
    "+": zoomIn, "=": zoomIn, "-": () => chart.zoom(2, chart.focusedTime()), "0": showAll,
    "[": buttons.earlier, "]": buttons.later,
    ArrowLeft: () => chart.step(-1, 0), ArrowRight: () => chart.step(1, 0),
    ArrowUp: () => chart.step(0, -1), ArrowDown: () => chart.step(0, 1),
  };
  chart.root.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
    if (document.activeElement.hidden) chart.root.focus();
  });
  // The arrows reach the bars, so that Tab passes the chart in one step.
  for (const button of chart.root.querySelectorAll("button")) button.tabIndex = -1;

  // A pinch on a touchpad comes as the wheel with Ctrl.
  chart.root.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    if (event.ctrlKey) chart.zoom(Math.exp(event.deltaY / 200), chart.timeAt(event));
    else chart.move(event.deltaX / chart.axis.clientWidth);
  }, { passive: false });
  zoomByDragging(chart);
  byId("lane-filter").addEventListener("input", () => chart.draw());
  addEventListener("resize", () => chart.draw());
  matchMedia("print").addEventListener("change", () => chart.draw());
}

if (byId("chart")) wire(new Chart(byId("chart")));
