// Starts the page on the chosen part of the result.

async function showPart() {
  const number = byId("part").selectedIndex;
  document.body.ariaBusy = true;
  const part = await unpack(document.querySelectorAll(".payload")[number].textContent);
  if (number !== byId("part").selectedIndex) return; // the reader has moved on
  mountHeatmap(part, mountTable(part, (test) => showPair(part, test)));
  mountGenes(part);
  mountNetwork(part);
  document.body.ariaBusy = false;
}

for (const button of document.querySelectorAll("[data-saves]")) {
  button.onclick = () => downloadCharts(byId(button.dataset.saves));
}
for (const button of document.querySelectorAll("[data-figure]")) {
  button.onclick = () => element("a", { href: button.closest("figure").querySelector("img").src, download: button.dataset.figure }).click();
}
byId("part").onchange = showPart;
showPart();
