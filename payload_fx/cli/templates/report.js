"use strict";
const form = document.getElementById("filter");
if (form) {
  const { words, agent, topic } = form.elements;
  const marks = new Map([...document.querySelectorAll(".timeline a")].map((mark) => [mark.hash, mark]));
  const steps = [...document.querySelectorAll("article")].map((article) => ({
    article,
    text: article.textContent.toLowerCase(),
    mark: marks.get(`#${article.id}`),
  }));

  const filter = () => {
    const wanted = words.value.toLowerCase().split(/\s+/);
    let shown = 0;
    for (const { article, text, mark } of steps) {
      const matches =
        (!agent.value || article.dataset.agent === agent.value) &&
        (!topic.value || article.querySelector(`section.${topic.value}`) !== null) &&
        wanted.every((word) => text.includes(word));
      article.hidden = !matches;
      mark.classList.toggle("dimmed", !matches);
      shown += matches;
    }
    form.querySelector("output").value = `${shown} of ${steps.length} shown`;
  };

  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  // A mark of the timeline leads to its step even when the filter has hidden it.
  document.querySelector(".timeline").addEventListener("click", ({ target }) => {
    if (target.classList.contains("dimmed")) {
      form.reset();
      filter();
    }
  });
  form.hidden = false;
  filter();
}
