export class Builder {
  show() {}

  hide() {}
}
