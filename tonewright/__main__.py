from tonewright.cli.app import main

main()
