// Shows a spot's text at once, and on a touch screen. Without scripts, the browser shows it after a pause.
const tip = document.getElementById("tip");
function follow(event) {
  const spot = event.target.closest(".spots circle");
  tip.hidden = !spot;
  if (!spot) return;
  spot.dataset.text ??= spot.textContent;
  spot.replaceChildren();
  tip.textContent = spot.dataset.text;
  const { clientWidth, clientHeight } = document.documentElement;
  const fits = event.clientY + tip.offsetHeight + 20 < clientHeight;
  tip.style.left = `${Math.max(Math.min(event.clientX + 14, clientWidth - tip.offsetWidth - 8), 0)}px`;
  tip.style.top = `${fits ? event.clientY + 16 : event.clientY - tip.offsetHeight - 12}px`;
}
addEventListener("pointermove", follow);
addEventListener("pointerdown", follow);
addEventListener("scroll", () => (tip.hidden = true));
