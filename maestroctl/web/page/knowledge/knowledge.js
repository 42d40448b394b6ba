export class Knowledge {
  show() {}

  hide() {}
}
