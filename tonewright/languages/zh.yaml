# Mandarin: what code writes in this language, and the words that it looks for. wording.py describes each key.
sample: 早上好，我们今天一起去学校。
paces: {slow: 3.2, normal: 4.3, fast: 5.6}
max_reply_characters: 100  # LUCY's limit on a spoken reply
borrows_from: [en]

full_stop: "。"
comma: "、"
conjunction: "和"

heard:
  emotion:
    neutral: 平静的语气
    happy: 开心的语气
    sad: 难过的语气
    angry: 生气的语气
    fearful: 害怕的语气
    disgusted: 厌恶的语气
    surprised: 惊讶的语气
    comforting: 安慰的语气
    sorry: 抱歉的语气
  gender:
    female: 女性的声音
    male: 男性的声音
  age:
    child: 孩子的声音
    adult: 成年人的声音
    old: 老人的声音
  rate:
    slow: 很慢的语速
    normal: 正常的语速
    fast: 很快的语速
  volume:
    quiet: 很小的音量
    normal: 正常的音量
    loud: 很大的音量
  event:
    none: 只有话语的声音
    cough: 咳嗽声
    laugh: 笑声
    sigh: 叹气声
    cry: 哭声
    sneeze: 喷嚏声
    yawn: 哈欠声
    scream: 尖叫声
    breath: 喘气声
    throat_clearing: 清嗓子的声音
    null: "{}的声音"
  scene:
    none: 安静的背景
    rain: 背景里的雨声
    wind: 背景里的风声
    thunderstorm: 背景里的雷雨声
    sea_waves: 背景里的海浪声
    traffic: 背景里的车流声
    crowd: 背景里的人群声
    music: 背景里的音乐
    dog: 背景里的狗叫声
    null: "背景里{}的声音"

think:
  - "用户说：“{words}”"
  - "\n我听到了{cues}。"
  - "{need}我会用{tone}回答。"
flat_voice: 话说得对，但语气平淡

questions:
  emotion: 说话人用的是哪种语气？
  gender: 这是谁的声音？
  age: 说话人听起来是什么年纪？
  rate: 说话人的语速如何？
  volume: 说话人的音量如何？
  event: 除了说话，说话人还发出了什么声音？
  scene: 说话人身后能听到什么？
  situation: 从声音判断，最可能是什么情况？

requests:
  - "请用{}说。"
  - "用{}回答我吧。"
  - "我想听你用{}讲。"
  - "记得用{}。"
request_pattern: '({}).{0,3}(语气|声音|口吻)'
emotion_names:
  neutral: 平静|平淡|冷静
  happy: 开心|高兴|欢快|愉快
  sad: 难过|悲伤|伤心
  angry: 生气|愤怒
  fearful: 害怕|恐惧
  disgusted: 厌恶|嫌弃
  surprised: 惊讶|吃惊

giveaways:
  emotion: 开心|高兴|兴奋|太好了|太棒|难过|伤心|糟糕|生气|气死|烦死|讨厌|害怕|担心|紧张|恶心|惊讶|没想到|可惜
  gender: 老公|老婆|丈夫|妻子|男朋友|女朋友|怀孕|胡子
  age: 作业|孙子|孙女|退休|养老金|岁了|老板
  rate: 赶紧|快点|来不及|慢慢
  volume: 小声|大声|悄悄|喊
  event: 咳|哈哈|笑|唉|叹气|哭|喷嚏|哈欠
  scene: 吵|噪音|背景|下雨|刮风|打雷

topics:
  a job interview: 求职面试
  a manager at work: 单位里的领导
  a coworker: 同事
  pay and promotions: 工资和升职
  working from home: 居家办公
  exams: 考试
  a teacher: 老师
  learning a language: 学外语
  a driving test: 考驾照
  a best friend: 最好的朋友
  an old friendship: 多年的老朋友
  dating: 谈恋爱
  a wedding: 婚礼
  parents: 父母
  grandparents: 爷爷奶奶
  a brother or sister: 兄弟姐妹
  raising children: 养育孩子
  a family dinner: 家庭聚餐
  a birthday: 生日
  the holidays: 过年过节
  a dog: 养狗
  a cat: 养猫
  neighbors: 邻居
  a landlord: 房东
  moving house: 搬家
  a roommate: 室友
  home repairs: 家里的维修
  bills and savings: 账单和存款
  online shopping: 网购
  customer service: 客服
  a phone or computer: 手机或电脑
  the car: 汽车
  the bus or train: 公交或火车
  a flight: 坐飞机
  a vacation: 度假
  a doctor's visit: 看病
  sleep: 睡眠
  exercise: 锻炼身体
  a sports team: 球队
  cooking: 做饭
  a restaurant: 餐馆
  playing music: 弹奏乐器
  a concert: 演唱会
  books and movies: 书和电影
  painting and crafts: 画画和手工
  volunteering: 志愿服务
  the weather: 天气
  running a small business: 做小生意
