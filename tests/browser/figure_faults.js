// Evaluated in a saved figure. Gives a list of what is wrong with it.
(() => {
  const root = document.documentElement;
  if (root.localName !== "svg" || document.querySelector("parsererror")) return ["it is not SVG"];
  const faults = [];
  const frame = root.getBoundingClientRect();
  const labels = [...root.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
  if (labels.length < 3) faults.push("it has no axis");
  labels.forEach(([text, a], i) => {
    if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom) {
      faults.push(`${text} is cut off`);
    }
    for (const [other, b] of labels.slice(0, i)) {
      if (a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2) {
        faults.push(`${text} covers ${other}`);
      }
    }
  });
  return faults;
})();
