nodes:
  - {id: curly, type: script, run: "! grep -r “TODO” src", next: space}
  - {id: space, type: script, run: [sh, -c, "make\_test"], next: meant}
  - id: meant
    type: script
    run: |
      # It’s a comment.
      echo "“a” \" ’" '“b”'
