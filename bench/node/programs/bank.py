"""Accounts of several classes take transfers, and keep a short history."""
class Entry:
    def __init__(self, amount, balance): self.amount, self.balance = amount, balance
class Account:
    def __init__(self, balance): self.balance, self.history = balance, []
    def fee(self, amount): return 0
    def allows(self, amount): return self.balance >= amount
    def post(self, amount):
        self.balance += amount
        if len(self.history) == 20: self.history = []
        self.history.append(Entry(amount, self.balance))
class Savings(Account):
    def fee(self, amount): return amount // 50
class Credit(Account):
    def allows(self, amount): return self.balance + 500 >= amount
class Business(Credit):
    def fee(self, amount): return 2 if amount > 100 else 1
class Bank:
    def __init__(self, count):
        kinds = [Account, Savings, Credit, Business]
        self.accounts = [kinds[i % 4](1000) for i in range(count)]
        self.refused = 0
    def transfer(self, source, target, amount):
        cost = amount + source.fee(amount)
        if not source.allows(cost):
            self.refused += 1
            return
        source.post(-cost)
        target.post(cost)
def main():
    bank, seed = Bank(1000), 1
    for _ in range(10000000):
        seed = seed * 48271 % 2147483647
        bank.transfer(bank.accounts[seed % 1000], bank.accounts[seed // 1000 % 1000], seed % 293)
    print(bank.refused, bank.accounts[7].balance)
main()
