from streamlp.cli import main

main()
