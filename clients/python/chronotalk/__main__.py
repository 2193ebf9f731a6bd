from chronotalk.cli import main

main()
