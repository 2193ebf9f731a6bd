"""The Chronotalk services and the methods behind them."""
