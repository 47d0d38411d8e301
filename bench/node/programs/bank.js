// Accounts of several classes take transfers, and keep a short history.
class Entry { constructor(amount, balance) { this.amount = amount; this.balance = balance; } }
class Account {
  constructor(balance) { this.balance = balance; this.history = []; }
  fee(amount) { return 0; }
  allows(amount) { return this.balance >= amount; }
  post(amount) {
    this.balance += amount;
    if (this.history.length === 20) this.history = [];
    this.history.push(new Entry(amount, this.balance));
  }
}
class Savings extends Account { fee(amount) { return Math.floor(amount / 50); } }
class Credit extends Account { allows(amount) { return this.balance + 500 >= amount; } }
class Business extends Credit { fee(amount) { return amount > 100 ? 2 : 1; } }
class Bank {
  constructor(count) {
    const kinds = [Account, Savings, Credit, Business];
    this.accounts = Array.from({ length: count }, (_, i) => new kinds[i % 4](1000));
    this.refused = 0;
  }
  transfer(source, target, amount) {
    const cost = amount + source.fee(amount);
    if (!source.allows(cost)) { this.refused += 1; return; }
    source.post(0 - cost);
    target.post(cost);
  }
}
function main() {
  const bank = new Bank(1000);
  let seed = 1;
  for (let i = 0; i < 10000000; i++) {
    seed = (seed * 48271 % 2147483647) | 0;
    bank.transfer(bank.accounts[seed % 1000], bank.accounts[Math.floor(seed / 1000) % 1000], seed % 293);
  }
  console.log(bank.refused, bank.accounts[7].balance);
}
main();
