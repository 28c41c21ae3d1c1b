// Evaluated in a report on a phone. Gives a list of the tables that hide or break their figures.
(() => {
  const faults = [];
  for (const details of document.querySelectorAll("details")) details.open = true;
  const lines = (node, from, to) => {
    const range = document.createRange();
    range.setStart(node, from);
    range.setEnd(node, to);
    return new Set([...range.getClientRects()].map((box) => Math.round(box.top))).size;
  };
  for (const frame of document.querySelectorAll(".scroll")) {
    const name = [...frame.querySelectorAll("thead th")].map((cell) => cell.textContent).join(", ");
    if (frame.scrollWidth > frame.clientWidth) faults.push(`the table of ${name} scrolls sideways`);
    for (const cell of frame.querySelectorAll("td.n, td.n span")) {
      for (const number of cell.firstChild?.data?.matchAll(/[\d.,]+/g) ?? []) {
        if (lines(cell.firstChild, number.index, number.index + number[0].length) > 1) {
          faults.push(`${number[0]} is broken across lines in the table of ${name}`);
        }
      }
    }
  }
  return faults;
})();
