export class Board {
  show() {}

  hide() {}
}
