// A name that is taken adds nobody, and changes nobody, until its owner has been looked at.

const box = document.getElementById("namesake");
const form = box.closest("form");

form.addEventListener("refused", ({ detail }) => {
  if (detail.status !== 409) return;
  box.hidden = false;
  const link = box.querySelector("a");
  Object.assign(link, {
    target: "_blank",
    search: new URLSearchParams({ search: form.elements.name.value }),
  });
});

form.elements.name.addEventListener("input", () => {
  box.hidden = true;
  form.elements.namesake.checked = false;
});
