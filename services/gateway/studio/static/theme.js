// A classic script, so that it runs before the first paint and the wrong theme never flashes.
try {
  const chosen = localStorage.getItem('theme');
  if (chosen) document.documentElement.dataset.theme = chosen;
} catch {
  // Storage is blocked, so the theme follows the system.
}
