import { Component, h, render } from "./preact/index.js";

class List extends Component {
  state = { items: ["tea 😀"] };

  render(_, { items }) {
    const add = () => this.setState({ items: [`item ${items.length}`, ...items] });
    const clear = () => {
      this.setState({ items: [] });
    };
    return h("div", null, [
      h("button", { onClick: add, style: { color: "navy" } }, "Add"),
      h("button", { onClick: clear }, "Clear"),
      ...items.map((item) => h("p", { key: item }, item)),
    ]);
  }
}

render(h(List), document.body);
