// Evaluated in a report. Gives a list of what is wrong with its layout.
(() => {
  const faults = [];
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2;
  const width = document.documentElement.clientWidth;

  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  for (const element of all("script, img, iframe")) faults.push(`it holds a <${element.localName}>`);
  for (const link of all("a[href^='#']")) {
    if (!document.querySelector(link.hash)) faults.push(`${link.hash} leads nowhere`);
  }
  for (const figure of all("figure")) {
    const name = figure.querySelector("figcaption").textContent.slice(0, 30);
    const labels = all("svg text, .title, .label, .value", figure).filter((label) => box(label).width > 0);
    labels.forEach((label, i) => {
      if (box(label).left < 0 || box(label).right > width) faults.push(`${name}: ${label.textContent} is cut off`);
      for (const other of labels.slice(0, i)) {
        if (overlap(box(label), box(other))) faults.push(`${name}: ${label.textContent} covers ${other.textContent}`);
      }
    });
    if (!figure.querySelector("a[download$='.svg']")) faults.push(`${name}: it cannot be downloaded`);
    const plots = all(".plot, .marks", figure).filter((plot) => box(plot).height > 0);
    if (plots.some((plot) => box(plot).width < 150)) faults.push(`${name}: the plot is squeezed`);
    if (!all("polyline, .interval", figure).some((mark) => box(mark).width > 5)) faults.push(`${name}: it is empty`);
  }
  return faults;
})();
