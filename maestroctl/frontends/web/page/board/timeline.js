// The scrubber. Its position is the number of an event, or null for live.
import { h, svg } from "../app/dom.js";
import { redraw } from "../app/redraw.js";
import { iconButton } from "../app/widgets.js";
import { timeOfDay } from "./words.js";

export class Timeline {
  #length = 1;
  #seq = null;

  constructor(onMove) {
    this.onMove = onMove;
    const oninput = () => this.#move(this.slider.valueAsNumber);
    this.slider = h("input", { type: "range", "aria-label": "History", oninput });
    this.marks = svg("svg.marks", { "aria-hidden": "true" });
    this.back = iconButton("chevron", "The event before", () => this.#move(this.#position - 1));
    this.on = iconButton("chevron", "The event after", () => this.#move(this.#position + 1));
    this.live = h("button.to-live", { onclick: () => this.#move(Infinity) });
    this.caption = h("p.caption.clipped");
    this.back.classList.add("backwards");
    const track = h(".track", this.marks, this.slider);
    this.element = h("footer.timeline", h(".row", this.back, this.on, track, this.live), this.caption);
  }

  get #position() {
    return this.#seq ?? this.#length;
  }

  #move(position) {
    this.#seq = position < this.#length ? Math.max(position, 1) : null;
    this.#place();
    this.onMove(this.#seq);
  }

  // `seq` is the position that was asked for, and `event` the one that is shown. In a drag that lags behind.
  show({ length, marks }, seq, event) {
    [this.#length, this.#seq] = [length, seq < length ? seq : null];
    this.#place();
    const x = (mark) => `${(100 * (mark.seq - 1)) / Math.max(length - 1, 1)}%`;
    redraw(
      this.marks,
      marks.map((mark) => svg(`circle.is-${mark.tone}`, { cx: x(mark), cy: 3, r: 2.5 })),
    );
    const number = `Event ${event.seq.toLocaleString("en")} of ${length.toLocaleString("en")}`;
    const what = [event.step, event.what].filter(Boolean).join(": ");
    redraw(this.caption, h("strong", number), timeOfDay(event.at), h("span", { title: what }, what));
    this.slider.setAttribute("aria-valuetext", `${number}. ${what}`);
  }

  #place() {
    const isLive = this.#seq === null;
    this.slider.min = Math.min(1, this.#length - 1); // a lone event belongs at the live end
    this.slider.max = this.#length;
    this.slider.value = this.#position;
    this.slider.style.setProperty("--passed", `${isLive ? 100 : (100 * (this.#seq - 1)) / (this.#length - 1)}%`);
    this.element.classList.toggle("in-the-past", !isLive);
    this.live.classList.toggle("primary", !isLive);
    redraw(this.live, isLive ? "Live" : "Back to live");
  }
}
